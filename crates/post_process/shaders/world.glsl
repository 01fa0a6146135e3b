// What the knot and the lamps share: the time, the camera, and the lamps that give light.
uniform float time;    // in seconds
uniform float aspect;  // the width over the height

const float TAU = 6.2831853;
const vec3 EYE = vec3(0.0, 0.0, 10.5);
const int LIGHTS = 3;
const vec3 TINTS[5] = vec3[](vec3(1.0, 0.86, 0.56), vec3(0.56, 0.87, 1.0), vec3(1.0, 0.63, 0.82),
                             vec3(1.0, 0.93, 0.76), vec3(0.67, 1.0, 0.78));

vec2 turned(vec2 v, float angle) { return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * v; }

vec3 light_position(int light) {
  float angle = 0.7 * time + TAU * float(light) / float(LIGHTS);
  return vec3(3.3 * cos(angle), 3.1 * sin(angle), 2.6 + sin(2.0 * angle));
}

// y is turned over, since row 0 is the top.
vec4 projected(vec3 position) {
  vec3 seen = position - EYE;
  vec2 zoom = 2.5 * min(vec2(1.0 / aspect, 1.0), vec2(1.0, aspect));
  return vec4(seen.xy * zoom * vec2(1.0, -1.0), -seen.z - 2.0, -seen.z);
}

// Where a vertex lies on its square of two triangles.
vec2 corner(int vertex) { return vec2((0x16 >> vertex % 6) & 1, (0x34 >> vertex % 6) & 1); }
