// Dusk: dark blue above, and a warm glow below.
in vec2 place;
out vec4 color;

void main() {
  color = vec4(mix(vec3(0.01, 0.02, 0.08), vec3(0.24, 0.08, 0.22), place.y * place.y), 1.0);
}
