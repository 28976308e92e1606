"""The experiments of the two papers, with their published values and claims."""
