"""Small tools that know nothing of naive Bayes."""
