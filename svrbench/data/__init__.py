"""From what a user brings to scaled training and test rows.

    TableSource ──sniff──▶ Schema ──read──▶ columns ──load──▶ Table ──split──▶ Split

`sniff` is the only code that guesses, and the `Schema` holds all that it decided. `read` follows a
schema, and refuses any cell that does not fit it.

From the bottom up: `source` and `formats` split bytes into the `cells` of a `raw` table; `notation`
says what one text may mean; `columns` turns cells into values; and `loading` runs all the steps.
"""
