"""From runs to trained weights: the store of results, and the work spread over cores."""
