"""eli5's TextExplainer: `stock` calls the library; the rest is a fast equal of XAIFooler's set-up of it."""
