// The API's reference, signed in with the dashboard's token if this tab has one.
import { storedToken } from "./token.js";

const reference = globalThis.SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#reference",
  validatorUrl: null,
  tagsSorter: (one, other) => (one === "worker protocol") - (other === "worker protocol"),
  onComplete: () => storedToken() && reference.preauthorizeApiKey("token", storedToken()),
});
