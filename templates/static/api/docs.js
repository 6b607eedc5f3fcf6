const docs = document.getElementById("docs");

SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  deepLinking: true,
  validatorUrl: null,
  // Someone who is signed in can try requests with no token.
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, "X-CSRFToken": docs.dataset.csrf } }),
});
