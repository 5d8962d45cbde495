"""The peers of the accuracy benchmark. Each takes the training and the test rows, and predicts."""

import contextlib
import io

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold, cross_val_score, train_test_split


def catboost(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """At its defaults, with its own handling of categories and missing values."""
    from catboost import CatBoostRegressor

    categories = list(train.select_dtypes(exclude="number"))
    x, x_test = (rows.drop(columns="y") for rows in (train, test))
    for rows in x, x_test:
        rows[categories] = rows[categories].astype(object).fillna("").astype(str)
    model = CatBoostRegressor(verbose=0, allow_writing_files=False, cat_features=categories)
    return model.fit(x, train.y).predict(x_test)


def xrfm(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """At its defaults, on standardised rows. It needs validation rows, and gets a fifth."""
    import torch
    from xrfm import xRFM

    x, x_test = encoded(train, test)
    mean, spread = train.y.mean(), train.y.std()
    parts = train_test_split(
        x, ((train.y - mean) / spread).to_numpy()[:, None], test_size=0.2, random_state=0
    )
    x_fit, x_check, y_fit, y_check, x_test = (
        torch.tensor(part, dtype=torch.float32) for part in (*parts, x_test)
    )
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        model = xRFM(device="cpu", random_state=0)
        model.fit(x_fit, y_fit, x_check, y_check)
        return np.ravel(model.predict(x_test)) * spread + mean


def tuned_boosting(train: pd.DataFrame, test: pd.DataFrame, seconds: float) -> np.ndarray:
    """scikit-learn's boosting, searched by Optuna for `seconds` from its defaults, on 3 folds."""
    import optuna

    x, x_test = encoded(train, test)
    folds = KFold(3, shuffle=True, random_state=0)

    def model(trial: optuna.Trial) -> HistGradientBoostingRegressor:
        return HistGradientBoostingRegressor(
            max_iter=trial.suggest_int("max_iter", 100, 1_000, log=True),
            learning_rate=trial.suggest_float("learning_rate", 0.01, 0.3, log=True),
            max_leaf_nodes=trial.suggest_int("max_leaf_nodes", 4, 128, log=True),
            min_samples_leaf=trial.suggest_int("min_samples_leaf", 2, 50, log=True),
            max_features=trial.suggest_float("max_features", 0.2, 1),
            l2_regularization=trial.suggest_float("l2_regularization", 1e-3, 30, log=True),
            early_stopping=False,
            random_state=0,
        )

    def error(trial: optuna.Trial) -> float:
        scoring = "neg_mean_squared_error"
        return -cross_val_score(
            model(trial), x, train.y, cv=folds, scoring=scoring, n_jobs=-1
        ).mean()

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    usual = {"max_iter": 100, "learning_rate": 0.1, "max_leaf_nodes": 31, "min_samples_leaf": 20}
    study.enqueue_trial(usual | {"max_features": 1.0, "l2_regularization": 1e-3})
    study.optimize(error, timeout=seconds)
    return model(study.best_trial).fit(x, train.y).predict(x_test)


def encoded(train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Numbers imputed and standardised by the training rows, and categories one-hot."""
    rows = pd.concat([train, test], ignore_index=True).drop(columns="y")
    numbers = rows.select_dtypes("number")
    seen = numbers[: len(train)]
    rows[list(numbers)] = (numbers.fillna(seen.median()) - seen.mean()) / seen.std().replace(0, 1)
    x = pd.get_dummies(rows).to_numpy(float)
    return x[: len(train)], x[len(train) :]
