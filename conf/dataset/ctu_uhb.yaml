# Acidosis in 552 births, from 20 minutes of fetal heart rate
format: wfdb
target: pH
positive: "<=7.05"
group: record
filter: segment <= 1
# Pruned by correlation between features, with no look at the outcome: see docs/ctu-uhb.md.
features: [
  baseline, baseline_slope, accelerations, decelerations, prolonged_decelerations,
  deceleration_depth, deceleration_area, mad_detrended, stv, ltv, lti,
  energy_vlf, energy_hf, energy_ratio, hurst, c1, c2, c3, c4, gestational_age,
]
drop: [gestational_age] # ctu_uhb_age lets it in
file: ctu-uhb-ctgdb.tar.xz
url: https://physionet.org/content/ctu-uhb-ctgdb/get-zip/1.0.0/
saved_as: ctu-chb-intrapartum-cardiotocography-database-1.0.0.zip
manifest_sha256: 48f264e5ac64b2727014635bf71efe7dd6d52c948e2b8caa5f93067bafddcd0c
credit: >-
  Chudáček, Spilka, Burša, Janků, Hruban, Huptych and Lhotská (2014), Open access intrapartum CTG
  database, BMC Pregnancy and Childbirth 14:16; and, for PhysioNet, Goldberger et al. (2000),
  Circulation 101(23):e215
terms: >-
  The authors allow free non-commercial use, provided that publications cite the database.
  For any other use, check the licence at https://physionet.org/content/ctu-uhb-ctgdb/1.0.0/
