"""Tables whose rows have a time: their calendar features, their lags and their naive forecasts.

    table ──clock──▶ Timeline ──choices──▶ Series ──features──▶ derived columns

`clock` reads each row's time and group. `choices` settles a `Series`, which a saved model keeps.
`features` follows it, for training rows and new rows alike, and takes every value from the past
through `history`. `task` runs these steps for a training table, and `new_rows` for `predict`.
"""
