"""What the libraries' own code says of an error, in the installed release and in those around it."""
