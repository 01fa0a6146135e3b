//! Which samplers suit which storage. CUDA ignores most of these mistakes without a word.

use super::shape::ShapeKind;
use super::{
    Address, BorderColor, Error, Filter, Layout, Placement, Read, Result, Sampler, Scalar,
};

impl Sampler {
    /// Checks that every setting means something for a texture over `layout`.
    pub(crate) fn check(&self, layout: &Layout) -> Result<()> {
        self.check_placement(layout)?;
        self.check_read(layout)?;
        self.check_addressing(layout)?;
        self.check_border(layout)?;
        self.check_level_of_detail(layout)
    }

    fn check_placement(&self, layout: &Layout) -> Result<()> {
        if (layout.placement, layout.shape) == (Placement::Pitched, ShapeKind::D3) {
            return Err(layout.unsupported("a texture", "copy the texels into a 3D array"));
        }
        if layout.placement != Placement::Linear {
            return Ok(());
        }
        let feature = if self.filter == Filter::Linear {
            "linear filtering"
        } else if self.normalized {
            "a normalized coordinate"
        } else if self.address_modes(layout.shape) != [Address::Clamp; 3] {
            "an address mode"
        } else {
            return Ok(());
        };
        Err(layout.unsupported(feature, "fetch by index, or copy the texels into a 1D array"))
    }

    fn check_read(&self, layout: &Layout) -> Result<()> {
        let format = layout.format;
        let scalar = format.scalar;
        if self.read == Read::NormalizedFloat && (scalar.is_float() || scalar.bytes() == 4) {
            return Err(Error::NormalizedRead { format });
        }
        if self.srgb && (scalar != Scalar::U8 || self.read != Read::NormalizedFloat) {
            return Err(Error::Srgb { format, read: self.read });
        }
        if self.blends() && self.returns_integers(scalar) {
            return Err(Error::FilteredIntegers { format });
        }
        Ok(())
    }

    fn check_addressing(&self, layout: &Layout) -> Result<()> {
        let shape = layout.shape;
        let modes = self.address_modes(shape);
        let repeating = modes.into_iter().find(|m| matches!(m, Address::Wrap | Address::Mirror));
        if let (false, Some(address)) = (self.normalized, repeating) {
            return Err(Error::RepeatOnPixels { address });
        }
        if !self.normalized && (shape.is_cube() || layout.is_mipmapped()) {
            return Err(layout.unsupported("a pixel coordinate", "use Sampler::normalized()"));
        }
        // `tex1D` is a 2D lookup, so it does have a y axis.
        let felt_axes = if shape == ShapeKind::D1 { 2 } else { shape.filtered_axes() };
        if modes[felt_axes..].iter().any(|&mode| mode != Address::Clamp) {
            let feature = "an address mode for an axis that is not filtered";
            return Err(layout.unsupported(feature, "remove it"));
        }
        if self.seamless && !shape.is_cube() {
            return Err(layout.unsupported("seamless filtering", "remove it, or use a cubemap"));
        }
        match modes.into_iter().find(|&mode| mode != Address::Clamp) {
            Some(address) if self.seamless => Err(Error::SeamlessAddress { address }),
            _ => Ok(()),
        }
    }

    fn check_border(&self, layout: &Layout) -> Result<()> {
        let Some(border) = self.border else { return Ok(()) };
        let format = layout.format;
        if !self.address_modes(layout.shape).contains(&Address::Border) {
            return Err(Error::UnusedBorder);
        }
        match (border, self.returns_integers(format.scalar)) {
            (BorderColor::Floats(_), false) => Ok(()),
            (BorderColor::Floats(_), true) => {
                Err(Error::BorderType { format, returns: "integers", method: "border_integers" })
            }
            (BorderColor::Integers(_), false) => {
                Err(Error::BorderType { format, returns: "floats", method: "border_color" })
            }
            (BorderColor::Integers(color), true) => {
                let count = 1_i64 << (8 * format.scalar.bytes());
                let signed = matches!(format.scalar, Scalar::I8 | Scalar::I16 | Scalar::I32);
                let least = if signed { -count / 2 } else { 0 };
                let range = [least, least + count - 1].map(|end| end as f64);
                color.iter().try_for_each(|&value| in_range("border value", value as f64, range))
            }
        }
    }

    fn check_level_of_detail(&self, layout: &Layout) -> Result<()> {
        let uses_levels =
            self.mip_filter == Filter::Linear || self.lod_bias != 0.0 || self.lod_clamp.is_some();
        if uses_levels && !layout.is_mipmapped() {
            let feature = "a mip filter, LOD bias or LOD clamp";
            return Err(layout.unsupported(feature, "remove it, or use a mipmapped array"));
        }
        // The driver would silently cut a larger bias down to this.
        in_range("LOD bias", self.lod_bias.into(), [-15.0, 15.0])?;
        if let Some([finest, coarsest]) = self.lod_clamp {
            in_range("coarsest LOD", coarsest.into(), [0.0, f64::INFINITY])?;
            in_range("finest LOD", finest.into(), [0.0, coarsest.into()])?;
        }
        in_range("anisotropy", self.anisotropy.into(), [1.0, 16.0])?;
        if self.anisotropy > 1 && layout.placement == Placement::Linear {
            return Err(layout.unsupported("anisotropy", "remove it"));
        }
        Ok(())
    }
}

fn in_range(setting: &'static str, value: f64, [least, most]: [f64; 2]) -> Result<()> {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(Error::OutOfRange { setting, value, least, most })
}
