"""The words of a report that a reader may not know."""

TERMS = {
    "Entry": "A model and a kernel with one setting of their parameters, or one search over them.",
    "Level with the best": (
        "Not shown to be worse than any other entry. The best entry is level at least 95% of the "
        "time. That is no proof of a tie: the bounds beside it say how far behind it may be."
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
