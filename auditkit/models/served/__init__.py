"""A model behind a URL: `client` sends, `inference` and `chat` hold the formats, and `model` is the adapter."""
