"""What the models learn from data. Each kind of statistics adds up, and lists the arrays that it is saved as."""
