//! The order of the OpenCL devices, and which one a user means.

use crate::base::error::{Result, error};
use opencl3::device::{CL_DEVICE_TYPE_GPU, CL_FP_DENORM, Device};
use opencl3::error_codes::ClError;

/// What can be known of a device without opening it.
#[derive(Clone, Default)]
pub struct Listing {
    pub name: String,
    pub is_gpu: bool,
    /// An earlier entry is the same GPU, through another driver.
    pub is_duplicate: bool,
    is_integrated: bool,
    lacks_denormals: bool,
    platform: usize,
    vendor: u32,
    /// On the PCI bus, where the driver says.
    bus: Option<u32>,
}

impl Listing {
    pub fn of(device: &Device) -> std::result::Result<Listing, ClError> {
        let extensions = device.extensions()?;
        let bus = if extensions.contains("cl_khr_pci_bus_info") {
            device.pci_bus_id_intel().ok()
        } else if extensions.contains("cl_amd_device_attribute_query") {
            device.pci_bus_id_amd().ok()
        } else {
            None
        };
        Ok(Listing {
            name: device.name()?.trim().to_owned(),
            is_gpu: device.dev_type()? & CL_DEVICE_TYPE_GPU != 0,
            is_duplicate: false,
            is_integrated: device.host_unified_memory().unwrap_or(false),
            lacks_denormals: device.single_fp_config()? & CL_FP_DENORM == 0,
            platform: device.platform()? as usize,
            vendor: device.vendor_id()?,
            bus,
        })
    }

    /// Two drivers give one GPU different names, so without both addresses the vendor decides.
    fn is_same_gpu(&self, other: &Listing) -> bool {
        let may_be_one = self.bus.zip(other.bus).is_none_or(|(own, other)| own == other);
        self.is_gpu && other.is_gpu && self.platform != other.platform && self.vendor == other.vendor && may_be_one
    }
}

/// Discrete GPUs, integrated ones, and then the rest. Of two drivers for one GPU, one that has denormals is used.
pub fn rank<T>(mut all: Vec<(Listing, T)>) -> Vec<(Listing, T)> {
    all.sort_by_key(|(listing, _)| listing.is_gpu && listing.lacks_denormals);
    let mut claimed = vec![Vec::new(); all.len()];
    for index in 0..all.len() {
        let platform = all[index].0.platform;
        // A GPU has one entry on each platform.
        let is_original = |&earlier: &usize| {
            !all[earlier].0.is_duplicate
                && all[earlier].0.is_same_gpu(&all[index].0)
                && !claimed[earlier].contains(&platform)
        };
        if let Some(original) = (0..index).find(is_original) {
            claimed[original].push(platform);
            all[index].0.is_duplicate = true;
        }
    }
    all.sort_by_key(|(listing, _)| (!listing.is_gpu, listing.is_duplicate, listing.is_gpu && listing.is_integrated));
    all
}

/// A number that is no device's may be part of a name, such as 4090.
pub fn chosen(names: &[&str], wanted: &str) -> Result<usize> {
    let part = wanted.trim().to_lowercase();
    let number = part.parse().ok().filter(|&number| number < names.len());
    let is_named = |name: &&str| part.parse::<u8>().is_err() && name.to_lowercase().contains(&part);
    number.or_else(|| names.iter().position(is_named)).ok_or_else(|| {
        let known = Vec::from_iter(names.iter().enumerate().map(|(number, name)| format!("{number} ({name})")));
        error!(Setting, "no OpenCL device is `{wanted}`; there are: {}", known.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu(platform: usize, vendor: u32, bus: Option<u32>) -> Listing {
        Listing { is_gpu: true, platform, vendor, bus, ..Listing::default() }
    }

    fn order(all: &[Listing]) -> Vec<(usize, bool)> {
        let ranked = rank(all.iter().cloned().zip(0..).collect());
        ranked.into_iter().map(|(listing, index)| (index, listing.is_duplicate)).collect()
    }

    #[test]
    fn a_discrete_gpu_goes_before_an_integrated_one_and_both_before_a_cpu() {
        let all = [Listing::default(), Listing { is_integrated: true, ..gpu(1, 1, None) }, gpu(2, 2, None)];
        assert_eq!(order(&all), [(2, false), (1, false), (0, false)]);
    }

    #[test]
    fn one_gpu_on_two_platforms_counts_once_through_the_abler_driver() {
        let mesa = Listing { lacks_denormals: true, ..gpu(1, 7, None) };
        assert_eq!(order(&[mesa.clone(), gpu(2, 7, Some(3))]), [(1, false), (0, true)]);
        assert_eq!(order(&[mesa.clone(), mesa, gpu(2, 7, Some(3))]), [(2, false), (1, false), (0, true)]);
    }

    #[test]
    fn two_gpus_of_one_vendor_both_count() {
        assert_eq!(order(&[gpu(1, 7, None), gpu(1, 7, None)]), [(0, false), (1, false)]);
        assert_eq!(order(&[gpu(1, 7, Some(3)), gpu(2, 7, Some(4))]), [(0, false), (1, false)]);
    }

    #[test]
    fn a_device_is_chosen_by_its_number_or_by_a_part_of_its_name() {
        let names = ["GeForce RTX 4090", "Iris Xe"];
        assert_eq!(["1", " iris", "4090"].map(|wanted| chosen(&names, wanted).unwrap()), [1, 1, 0]);
        let error = chosen(&names, "4").unwrap_err().to_string();
        assert!(error.contains("`4`; there are: 0 (GeForce RTX 4090), 1 (Iris Xe)"), "{error}");
    }
}
