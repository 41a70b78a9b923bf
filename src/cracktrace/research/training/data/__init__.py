"""From a recipe's folders to batches: splits, labels, crops and augmentation."""
