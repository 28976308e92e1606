world: {scenes: 12, categories: [2, 2]}
grid: {preset: [paper, default]}
settings: {rounds: 3}
