"""How the attack looks for edits: word by word as in the paper, or by screening them first."""
