"""Loss terms, and the sums of them that each method trains with."""
