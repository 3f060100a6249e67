/** What to tell the user when a server's certificate is refused. */
export const CERTIFICATE_REMEDY = "If your network has its own certificate authority, add it to the system's store, " +
  "or set SSL_CERT_FILE to its PEM file, in the environment or in agentcore's .env.";
