"""What a user asks for, one function each, shared by the command and Python."""
