"""The words of a report that a reader may not know."""

TERMS = {
    "Entry": "A model and a kernel with one setting of their parameters, or one search over them.",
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
    "Backend": "A solver. All give the same model for one problem, at different speeds.",
    "Gap": (
        "The relative duality gap: a proven bound on how far a solver's answer is from the optimum "
        "of the training problem. It says nothing about accuracy on new rows."
    ),
    "Certified": (
        "svrbench computed the answer's gap itself, and found it within the tolerance, tol."
    ),
}
