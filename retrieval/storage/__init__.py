"""Where files are kept: originals and their renditions, in the data folder or a bucket."""
