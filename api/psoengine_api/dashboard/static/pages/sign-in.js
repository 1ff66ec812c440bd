// Asks for the token, when the link had none.
import { fill, h } from "../dom.js";
import { keepToken } from "../token.js";
import { notice } from "../widgets.js";

export function signInPage(root, message, proceed) {
  const token = h("input", {
    type: "password",
    required: true,
    pattern: "[ -~]+",
    autocomplete: "current-password",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(token.value.trim());
    proceed();
  };
  document.title = "Sign in · psoengine";
  fill(
    root,
    h(
      "form.card.stack.sign-in",
      { onsubmit },
      h("h1", "Sign in"),
      h("p.muted", "Open the link that ", h("code", "psoengine serve"), " printed, or paste a token."),
      message && notice("error", message),
      h("label.field", "Token", token),
      h("button.primary", { type: "submit" }, "Sign in"),
    ),
  );
  token.focus();
}
