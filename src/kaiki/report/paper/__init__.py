"""What goes into a paper: the table of estimates, and the paragraph on methods."""
