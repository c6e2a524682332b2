// Starts Swagger UI for /docs.

// Left alone, it would show a form's inner state in place of the JSON example.
const clearBodyWithItsType = (setType, system) => (change) => {
  setType(change);
  system.oas3Actions.setRequestBodyValue({ value: undefined, pathMethod: change.pathMethod });
};

SwaggerUIBundle({
  url: "docs.json",
  dom_id: "#swagger-ui",
  deepLinking: true,
  validatorUrl: null,
  plugins: [() => ({ statePlugins: { oas3: { wrapActions: { setRequestContentType: clearBodyWithItsType } } } })],
});
