"""Prediction intervals by conformal prediction, from errors on rows that a fit did not see.

`folds` chooses those rows, `out_of_fold` predicts them, and `calibration` turns their errors into
an interval of any level for any new row.
"""
