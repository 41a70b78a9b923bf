"""From sightings to defects: the merge of a surface's photos, and the reviewer's marks after it."""
