"""Running the pipeline over many photos into a results folder."""
