"""The published models: one Gibbs sampler, and the components that each model selects."""
