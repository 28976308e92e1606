"""One agent's categories, lexicon and word order, as functions of arrays with no I/O."""
