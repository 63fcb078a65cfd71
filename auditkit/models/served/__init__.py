"""A model behind a URL: `client` sends, `inference` and `chat` are the two formats, and `model` is the adapter."""
