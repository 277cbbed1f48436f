"""The typed intermediate representation: data, with a printer, a verifier and liveness."""
