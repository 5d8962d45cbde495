"""The rows that each released model is asked to predict, by the model's name.

A `str` is the text of a file, and anything else is passed to `predict` as it is. What the release
answered is in predictions.json, where null means that it refused the rows.
"""

import datetime as dt

import numpy as np
import pandas as pd


def frame(**columns):
    return pd.DataFrame(columns)


def objects(*cells):
    return pd.Series(cells, dtype=object)


PLAIN = {
    "file": "a,b,c\n1.5,20,-0.25\n7,85,0.5\n4.125,1e1,.75\n",
    "other order and case, extra column": "C,note,A,b,y\n-0.25,x,1.5,20,1\n0.5,y,7,85,2\n",
    "tabs": "a\tb\tc\n1.5\t20\t-0.25\n7\t85\t0.5\n",
    "missing": "a,b,c\n,20,NA\n7,?,0.5\nnull,n/a,0.1\n",
    "no header": "1.5,20,-0.25\n7,85,0.5\n",
    "one row": "a,b,c\n1.5,20,-0.25\n",
    "absent column": "a,b\n1.5,20\n7,85\n",
    "frame": frame(c=[-0.25, 0.5], a=[1.5, 7], b=[20, 85]),
    "frame with gaps": frame(a=[np.nan, 7], b=pd.array([20, None], "Int64"), c=objects(None, 0.5)),
    "frame of text": frame(a=["1.5", "7"], b=["20", "85"], c=["-0.25", "0.5"]),
    "array": np.array([[1.5, 20, -0.25], [7, np.nan, 0.5]]),
    "array with the target": np.array([[1.5, 20, -0.25, 0], [7, 85, 0.5, 0]]),
}
FEW = {name: PLAIN[name] for name in ("file", "missing", "frame", "array")}
UNNAMED = {
    "features": "1.5,20,-0.25\n7,85,0.5\n",
    "spaces": "1.5   20  -0.25\n7.0   85   0.50\n",
    "array": np.array([[1.5, 20, -0.25], [7, 85, 0.5]]),
    "frame": pd.DataFrame([[1.5, 20, -0.25], [7, 85, 0.5]]),
    "too few": np.array([[1.5, 20], [7, 85]]),
}
DATES = {
    "iso": "day,a\n2024-04-03,2\n2024-12-25,5\n",
    "frame": frame(day=pd.to_datetime(["2024-04-03", None]), a=[2, 5]),
    "frame of dates": frame(day=[dt.date(2024, 4, 3), dt.date(2024, 12, 25)], a=[2, 5]),
    "ambiguous": "day,a\n03/04/2024,2\n01/02/2024,5\n,3\n",
    "ambiguous frame": frame(day=["03/04/2024", "01/02/2024", None], a=[2, 5, 3]),
}
HOUSES = {
    "file": "size,zone,sold\n80.5,east,2024-03-01\n,North,2024-06-15\n150,,\n60,west,2024-02-02\n",
    "frame": frame(sold=["2024-03-01", None], zone=["East", None], size=[None, 80]),
}

NEW_ROWS = {
    "plain": PLAIN,
    "unscaled": FEW,
    "sigmoid": FEW,
    "poly": FEW,
    "laplacian-quantile": FEW,
    "exponential-glmm": FEW,
    "baseline": FEW,
    "tuned": HOUSES,
    "houses": HOUSES,
    "decimal-commas": {
        "file": "a;b;c\n1,5;20;-0,25\n7;85;0,5\n",
        "ambiguous": "a;b;c\n1,500;20;0,250\n7,125;85;0,500\n",
        "quoted": 'a,b,c\n"1,5",20,"-0,25"\n7,85,"0,5"\n',
        "decimal points": "a,b,c\n1.5,20,-0.25\n7,85,0.5\n",
        "frame": frame(a=[1.5, 7], b=[20, 85], c=[-0.25, 0.5]),
        "frame of text": frame(a=["1,5", "7"], b=["20", "85"], c=["-0,25", None]),
    },
    "thousands-commas": {
        "file": 'amount,a\n"12,345.50",2\n950.25,5\n',
        "ambiguous": 'amount,a\n"1,200",2\n"15,000",5\n',
        "ungrouped": "amount,a\n1200,2\n15000.5,5\n",
        "frame": frame(amount=[1200, 15000.5], a=[2, 5]),
        "frame of text": frame(amount=["1,200", "15,000"], a=[2, 5]),
    },
    "thousands-points": {
        "file": "amount;a\n12.345,50;2\n950,25;5\n",
        "ambiguous": "amount;a\n1.200;2\n15.000;5\n",
        "frame": frame(amount=[1200.0, 1.2], a=[2, 5]),
        "frame of text": frame(amount=["1.200", "15.000"], a=[2, 5]),
    },
    "thousands-spaces": {
        "file": "amount;a\n12 345,50;2\n950,25;5\n1 200;3\n",
        "frame": frame(amount=[12345.5, 950.25], a=[2, 5]),
    },
    "accounting": {
        "file": "balance,a\n(12.50),2\n30.25,5\n12.50-,2\n-12.5,2\n",
        "frame of text": frame(balance=["(12.50)", "30.25"], a=[2, 5]),
    },
    "units": {
        "file": "weight,cost,fee,share\n12.5 kg,$300.00,4.50 €,5%\n40 kg,$80,9 €,62.5%\n",
        "bare numbers": "weight,cost,fee,share\n12.5,300,4.5,5%\n40,80,9,62.5%\n",
        "share as a fraction": "weight,cost,fee,share\n12.5,300,4.5,0.05\n40,80,9,0.625\n",
        "missing": "weight,cost,fee,share\n,$300.00,-,5%\n40 kg,,9 €,\n",
        "another unit": "weight,cost,fee,share\n12.5 lb,$300,4.5 €,5%\n40 lb,$80,9 €,6%\n",
        "another currency": "weight,cost,fee,share\n12.5 kg,£300,4.5 €,5%\n40 kg,£80,9 €,6%\n",
        "frame": frame(weight=[12.5, 40], cost=[300, 80], fee=[4.5, 9], share=[0.05, 0.625]),
        "frame of text": frame(weight=["12.5 kg"], cost=["$300"], fee=["4.50 €"], share=["5%"]),
    },
    "day-first": DATES
    | {
        "file": "day,a\n25/12/2024,2\n03/04/2024,5\n",
        "points": "day,a\n25.12.2024,2\n03.04.2024,5\n",
        "short years": "day,a\n25/12/24,2\n03/04/24,5\n",
    },
    "month-first": DATES | {"file": "day,a\n12/25/2024,2\n3/4/2024,5\n"},
    "iso-times": {
        "file": "moment,a\n2024-01-02 06:30:00,2\n2024-01-05T18:45:10,5\n",
        "zones": "moment,a\n2024-01-02T06:30:00+02:00,2\n2024-01-05T18:45:10Z,5\n",
        "days": "moment,a\n2024-01-02,2\n,5\n",
        "frame": frame(moment=pd.to_datetime(["2024-01-02 06:30", None]), a=[2, 5]),
        "frame with a zone": frame(moment=[pd.Timestamp("2024-01-02 06:30+02:00")], a=[2]),
        "frame of text": frame(moment=["2024-01-02 06:30:00", "2024-01-05 18:45:10"], a=[2, 5]),
    },
    "categories-with-gaps": {
        "file": "kind,a\nred,2\n,2\nNA,2\n?,2\nblue,2\npurple,2\n",
        "all missing": "kind,a\n,2\n,5\n",
        "frame": frame(kind=objects("red", None, np.nan, "blue", "purple"), a=[2] * 5),
        "frame of categories": frame(kind=pd.Categorical(["green", None, "red"]), a=[2] * 3),
    },
    "categories-without-gaps": {
        "file": "kind,a\nred,2\n,2\nblue,2\npurple,2\n",
        "frame": frame(kind=["red", None, "purple"], a=[2] * 3),
    },
    "categories-with-none": {
        "file": "kind,a\nNone,2\nBrick,2\nnone,2\n,2\nNA,2\nStone,2\n",
        "frame": frame(kind=objects("None", "Brick", None, "Stone"), a=[2] * 4),
    },
    "categories-with-none-and-gaps": {
        "file": "kind,a\nNone,2\nBrick,2\n,2\nNA,2\nStone,2\n",
        "frame": frame(kind=objects("None", "Brick", None, "Stone"), a=[2] * 4),
    },
    "categories-in-odd-case": {
        "file": "kind,a\nnorth,2\nNORTH,2\n South ,2\nsüd-ost,2\nSÜD-OST,2\nstrasse,2\n",
        "frame": frame(kind=["nOrTh", "SOUTH", "Süd-Ost", "Straße"], a=[2] * 4),
    },
    "categories-of-letters": {
        "file": "kind,a\na,2\nA,2\nb,2\nB,2\nMg,2\nmg,2\nMG,2\n",
        "frame": frame(kind=["a", "A", "b", "B", "Mg"], a=[2] * 5),
    },
    "categories-of-numbers": {
        "file": "kind,a\n1,2\n2,2\n10,2\n2.5,2\n7,2\n,2\n",
        "as decimals": "kind,a\n1.0,2\n2.0,2\n10.0,2\n",
        "frame of integers": frame(kind=[1, 2, 10, 7], a=[2] * 4),
        "frame of floats": frame(kind=[1.0, 2.5, 10.0, np.nan], a=[2] * 4),
        "frame of text": frame(kind=["1", "2.5", "10"], a=[2] * 3),
        "array": np.array([[1, 2], [10, 2], [2.5, 2]]),
    },
    "categories-of-codes": {
        "file": "kind,a\n007,2\n010,2\n120,2\n",
        "without zeros": "kind,a\n7,2\n10,2\n120,2\n",
        "frame of integers": frame(kind=[7, 10, 120], a=[2] * 3),
        "frame of text": frame(kind=["007", "010"], a=[2] * 2),
    },
    **{
        name: {
            "file": "kind,a\nTrue,2\nFalse,2\n,2\n",
            "other case": "kind,a\nTRUE,2\nfalse,2\n",
            "digits": "kind,a\n1,2\n0,2\n",
            "frame": frame(kind=[True, False], a=[2, 2]),
            "frame with a gap": frame(kind=objects(True, None, False), a=[2] * 3),
            "frame of integers": frame(kind=[1, 0], a=[2, 2]),
        }
        for name in ("booleans-from-a-file", "booleans-from-a-frame", "booleans-as-categories")
    },
    "na-values": {
        "file": "a,kind\n-999,red\n2,unknown\nunknown,blue\n,\n5,-999\n",
        "other spellings": "a,kind\n-999.0,red\n2,UNKNOWN\n5,blue\n",
        "frame of integers": frame(a=[-999, 2], kind=["red", "unknown"]),
        "frame of floats": frame(a=[-999.0, np.nan, 2.5], kind=["red", "red", None]),
    },
    "headerless": UNNAMED | {"with the target": "1.5,20,-0.25,9\n7,85,0.5,9\n"},
    "headerless-target-first": UNNAMED | {"with the target": "9 1.5 20 -0.25\n9 7 85 0.5\n"},
    "libsvm": {
        "file": "0 1:1.5 2:20 3:-0.25\n0 1:7 3:0.5\n",
        "without the last index": "0 1:1.5 2:20\n0 1:7\n",
        "array": np.array([[1.5, 20, -0.25], [7, 0, 0.5]]),
    },
    "arrays": UNNAMED | {"lists": [[1.5, 20, -0.25]], "integers": np.array([[1, 20, 0]])},
    "dropped-columns": {
        "file": "a,b\n1.5,20\n7,85\n",
        "as in training": "id,a,constant,b,c,y\n1,1.5,x,20,0,0\n2,7,x,85,0,0\n",
        "array of the whole table": np.array([[1, 1.5, 0, 20, 0, 0], [2, 7, 0, 85, 0, 0]]),
    },
}
