table: scenes.csv
grid: {preset: [paper, default]}
settings: {rounds: 3}
