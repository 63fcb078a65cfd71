"""A model behind a URL: `client` sends, `model` batches, and `inference` and `chat` are the two kinds of server."""
