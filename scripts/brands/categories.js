// Finfence category keys with the name-suggestion-index paths that map to them. A path without a tree is under
// "brands/". If one name has several paths in a country, the earliest entry wins: Shell is a fuel station before
// it is a convenience store. Unlisted paths, such as banks and advertising, are omitted from the table.
export const pathsByCategory = [
  ['groceries', 'shop/supermarket'],
  ['shopping', 'shop/department_store shop/variety_store shop/catalogue shop/general'],
  ['gas', 'amenity/fuel highway/services'],
  ['home', `shop/doityourself shop/hardware shop/furniture shop/garden_centre shop/houseware shop/interior_decoration shop/bed
    shop/kitchen shop/paint shop/flooring shop/carpet shop/tiles shop/trade shop/bathroom_furnishing shop/household_linen
    shop/lighting shop/curtain shop/window_blind shop/doors shop/glaziery shop/appliance shop/vacuum_cleaner shop/electrical
    shop/locksmith shop/pest_control shop/storage_rental shop/tool_hire shop/plant_hire shop/power_tools shop/country_store
    shop/groundskeeping shop/candles craft/plumber craft/cleaning craft/electrician craft/painter craft/carpenter
    craft/window_construction office/moving_company`],
  ['pharmacy', 'amenity/pharmacy'],
  ['coffee', 'amenity/cafe shop/coffee shop/tea'],
  ['restaurants', 'amenity/fast_food amenity/restaurant amenity/pub amenity/bar amenity/ice_cream operators/amenity/pub'],
  ['groceries', `shop/convenience shop/bakery shop/pastry shop/butcher shop/greengrocer shop/deli shop/dairy shop/cheese shop/seafood
    shop/frozen_food shop/health_food shop/alcohol shop/wine shop/beverages shop/confectionery shop/chocolate shop/nuts shop/wholesale`],
  ['clothing', 'shop/clothes shop/shoes shop/fashion_accessories shop/bag shop/leather shop/tailor'],
  ['internet_phone', 'shop/telecommunication office/telecommunication shop/mobile_phone'],
  ['electronics', 'shop/electronics shop/computer shop/hifi shop/camera shop/mobile_phone_accessories craft/electronics_repair'],
  ['hotels', 'tourism/hotel tourism/motel tourism/hostel tourism/caravan_site'],
  ['travel', 'shop/travel_agency amenity/car_rental amenity/car_sharing'],
  ['auto', `shop/car_repair shop/car_parts shop/tyres shop/car shop/motorcycle shop/motorcycle_repair amenity/car_wash
    amenity/vehicle_inspection`],
  ['personal_care', 'shop/chemist shop/cosmetics shop/perfumery shop/hairdresser shop/hairdresser_supply shop/beauty shop/massage shop/laundry shop/dry_cleaning'],
  ['health', `shop/optician shop/hearing_aids shop/medical_supply shop/nutrition_supplements amenity/dentist amenity/clinic amenity/doctors
    amenity/hospital healthcare/laboratory healthcare/sample_collection healthcare/physiotherapist healthcare/counselling
    healthcare/dialysis healthcare/audiologist operators/amenity/hospital`],
  ['fitness', 'leisure/fitness_centre leisure/sports_centre leisure/dance'],
  ['entertainment', `amenity/cinema amenity/casino amenity/karaoke_box tourism/theme_park leisure/bowling_alley leisure/amusement_arcade
    leisure/trampoline_park leisure/miniature_golf leisure/escape_game shop/video_games shop/bookmaker shop/lottery`],
  ['pets', 'shop/pet amenity/veterinary amenity/animal_boarding'],
  ['kids', 'shop/toys shop/baby_goods amenity/childcare amenity/kindergarten leisure/indoor_play'],
  ['education', 'amenity/prep_school amenity/language_school amenity/music_school amenity/driving_school'],
  ['gifts', 'shop/gift shop/florist'],
  // A purchase in a charity shop is not a donation.
  ['shopping', `shop/books shop/stationery shop/sports shop/outdoor shop/jewelry shop/watches shop/craft shop/fabric shop/art shop/bicycle
    shop/second_hand shop/charity shop/newsagent shop/kiosk shop/music shop/musical_instrument shop/games shop/party shop/photo
    shop/copyshop shop/printer_ink shop/tobacco shop/e-cigarette shop/fishing shop/model amenity/post_office`],
  ['insurance', 'office/insurance'],
  ['taxes', 'office/tax_advisor'],
  ['parking', 'amenity/parking operators/amenity/parking operators/highway/toll_gantry'],
  ['water', 'operators/office/water_utility operators/man_made/water_works'],
  ['transit', `amenity/bicycle_rental transit/route/train transit/route/subway transit/route/tram transit/route/light_rail
    transit/route/ferry transit/route/bus`],
  ['energy', 'operators/office/energy_supplier shop/gas operators/power/minor_line'],
  ['gas', 'amenity/charging_station'],
];
