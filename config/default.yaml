# The project's own learner. It infers the number of categories and the word order.
learner: prototypes
vocabulary: 1000
categories: 1000
