"""The nested procedure: designs, studies, and what is summed up from them."""
