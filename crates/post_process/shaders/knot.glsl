// A glossy tube along a trefoil knot. It has LENGTH x GIRTH squares.
#ifdef VERTEX
out vec3 normal, to_eye, to_light[LIGHTS], paint;

vec3 tumbled(vec3 v) {
  v.xy = turned(v.xy, 0.25 * time);
  v.xz = turned(v.xz, 0.55 * sin(0.4 * time));
  v.yz = turned(v.yz, 0.35 * cos(0.3 * time));
  return v;
}

vec3 knot(float t) {
  return vec3((1.9 + 0.85 * cos(3.0 * t)) * vec2(cos(2.0 * t), sin(2.0 * t)), 0.95 * sin(3.0 * t));
}

void main() {
  int square = gl_VertexID / 6;
  ivec2 point = ivec2(square / GIRTH, square % GIRTH) + ivec2(corner(gl_VertexID));
  // The last ring is the first again, to the bit, so the tube has no crack.
  vec2 angles = TAU * vec2(point % ivec2(LENGTH, GIRTH)) / vec2(LENGTH, GIRTH);
  vec3 along = normalize(knot(angles.x + 0.01) - knot(angles.x - 0.01));
  vec3 side = normalize(cross(along, vec3(0.0, 0.0, 1.0)));
  vec3 outward = cos(angles.y) * side + sin(angles.y) * cross(along, side);
  vec3 position = tumbled(knot(angles.x) + 0.46 * outward);

  normal = tumbled(outward);
  to_eye = normalize(EYE - position);
  for (int i = 0; i < LIGHTS; ++i) to_light[i] = normalize(light_position(i) - position);
  paint = vec3(0.46, 0.36, 0.52) + vec3(0.44, 0.28, 0.36) * cos(angles.x + vec3(0.0, 2.6, 3.9));
  gl_Position = projected(position);
}
#else
in vec3 normal, to_eye, to_light[LIGHTS], paint;
out vec4 color;

void main() {
  vec3 n = normalize(normal), mirrored = reflect(-normalize(to_eye), n);
  float rim = 1.0 - abs(dot(n, to_eye));
  vec3 sum = 0.22 * paint + rim * rim * rim * vec3(0.22, 0.16, 0.34);
  for (int i = 0; i < LIGHTS; ++i) {
    vec3 light = normalize(to_light[i]);
    float glint = max(dot(mirrored, light), 0.0);
    sum += TINTS[i] * (0.55 * paint * max(dot(n, light), 0.0) + 1.5 * pow(glint, 70.0));
  }
  // A float texture would keep values over 1, and the blur is defined on bytes.
  color = vec4(clamp(sum, 0.0, 1.0), 1.0);
}
#endif
