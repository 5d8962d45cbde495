"""The words of a report that a reader may not know. docs/glossary.md repeats them."""

TERMS = {
    "Entry": "A line of a leaderboard or report: a model and a kernel with one setting of their "
    "parameters, or with one search over them.",
    "Level with the best": (
        "Not shown to be worse than any other entry, and not far behind in its score. That is no "
        "proof of a tie: the bounds beside it say how far behind it may be."
    ),
    "Undecided": (
        "Its error is over one and a half times the best entry's, but the test has too few "
        "independent rows, groups or stretches of time to prove that it is worse."
    ),
    "Support vectors": (
        "The training rows that a model keeps. A sparser model has fewer, so it is smaller and "
        "predicts faster."
    ),
    "Tube": (
        "The largest error that training ignores, in the units of the target as it was fitted, "
        "which by default are standard deviations. A wider tube leaves fewer support vectors."
    ),
    "Inner score": (
        "A trial's score from cross-validation inside the training rows. A search chooses by it, "
        "so that the test rows stay unseen."
    ),
    "Baseline": (
        "A model that does its own fitting, and so is not certified, such as ridge regression or "
        "scikit-learn's SVR."
    ),
    "Backend": "The code that solves a model's optimisation problem. All backends give the same "
    "fitted model, at different speeds.",
    "Gap": (
        "The relative duality gap: a proven bound on how far a backend's answer is from the "
        "optimum of the training problem. It says nothing about accuracy on new rows."
    ),
    "Certified": (
        "svrbench computed the answer's gap itself, and found it within the tolerance, tol."
    ),
}
