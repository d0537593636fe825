// Built-ins in OpenCL C may use vectors, overloading, and OpenCL's own functions.

__attribute__((overloadable)) float acme_relu(float x) { return fmax(x, 0.0f); }
__attribute__((overloadable)) float4 acme_relu(float4 x) { return fmax(x, 0.0f); }
