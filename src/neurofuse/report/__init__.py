"""What people read: the page and the terminal summary, built from artifacts alone."""
