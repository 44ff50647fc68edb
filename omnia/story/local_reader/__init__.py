"""The local reader: code writes out what a sentence may claim, and an entailment model says which it does."""
