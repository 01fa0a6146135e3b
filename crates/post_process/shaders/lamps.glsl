// Small discs that face the eye: first the lights, then a slow swirl of distant lamps.
#ifdef VERTEX
out vec2 offset;
flat out vec3 tint;

void main() {
  int lamp = gl_VertexID / 6;
  // Steps of irrational length spread the lamps evenly, with no pattern.
  vec3 chance = fract(float(lamp) * vec3(0.8191725, 0.6710436, 0.5497005));
  float angle = TAU * chance.x + (0.02 + 0.05 * chance.z) * time;
  vec3 centre = vec3(turned(vec2(17.0 * sqrt(chance.y), 0.0), angle), -3.0 - 9.0 * chance.z);
  float radius = 0.04 + 0.05 * fract(7.0 * chance.x);
  if (lamp < LIGHTS) {
    centre = light_position(lamp);
    radius = 0.09;
  }
  offset = 2.0 * corner(gl_VertexID).yx - 1.0;
  tint = TINTS[lamp % 5];
  gl_Position = projected(centre + vec3(radius * offset, 0.0));
}
#else
in vec2 offset;
flat in vec3 tint;
out vec4 color;

void main() {
  if (dot(offset, offset) > 1.0) discard;
  color = vec4(tint, 1.0);
}
#endif
