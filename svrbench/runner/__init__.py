"""From a spec to cases, through the workers, to results."""
