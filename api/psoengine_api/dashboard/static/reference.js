// The API's reference, signed in with the dashboard's token if this tab has one.
import { storedToken } from "./token.js";

const reference = globalThis.SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#reference",
  validatorUrl: null,
  onComplete: () => storedToken() && reference.preauthorizeApiKey("token", storedToken()),
});
