"""What only researchers need: data sets, rendering, training and evaluation."""
