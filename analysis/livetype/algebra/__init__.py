"""Internal. The arithmetic of sizes. The worker shares it, so it imports only the standard library."""
