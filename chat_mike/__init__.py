"""Chat with a trained MIKe model over your own documents."""
