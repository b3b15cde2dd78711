"""Internal. What a document's shape alone gives: colours, folds and selections."""
