package merchant

import "time"

const day = 24 * time.Hour

// deliveryTimes maps a delivery option to the delay until an order is fulfilled. Without delivery it is one hour.
var deliveryTimes = map[string]time.Duration{"standard": 3 * day, "express": day}

var shippingOptions = []DeliveryOption{
	{ID: "standard", Title: "Standard, 3 days"},
	{ID: "express", Title: "Express, next day", PriceMinor: 999},
}

func newBuiltInMerchant(id, name, mcc string) Merchant {
	return Merchant{ID: id, Name: name, MCC: mcc, Provenance: FixtureConfirmed, Country: "US", Currency: "USD"}
}

func newInStockProduct(id, title string, priceMinor int64, description string) Product {
	return Product{ID: id, Title: title, Description: description, PriceMinor: priceMinor, Currency: "USD", Available: true}
}

// builtInShops is the built-in catalog. Prices include tax.
var builtInShops = []builtInShop{
	{Merchant: newBuiltInMerchant("mer_demo_electronics", "Demo Electronics", "5732"), options: shippingOptions, products: []Product{
		newInStockProduct("prod_studio_buds", "Studio Buds", 16499, "Wireless earbuds with noise cancelling and a charging case."),
		newInStockProduct("prod_usb_cable", "USB-C Cable", 1299, "Two metres, braided, rated for 100 W."),
		newInStockProduct("prod_travel_charger", "Travel Charger", 3999, "A 65 W charger with two ports and folding pins."),
		newInStockProduct("prod_keyboard", "Compact Keyboard", 8900, "Mechanical, with quiet switches and a backlight."),
		newInStockProduct("prod_monitor", "27-inch Monitor", 24900, "A 1440p display on an adjustable stand."),
		{ID: "prod_turntable", Title: "Turntable", Description: "Belt driven, with a built-in preamp.", PriceMinor: 18900, Currency: "USD"},
	}},
	{Merchant: newBuiltInMerchant("mer_demo_grocer", "Demo Grocer", "5411"), options: shippingOptions, products: []Product{
		newInStockProduct("prod_produce_box", "Produce Box", 3450, "A week of seasonal fruit and vegetables for two."),
		newInStockProduct("prod_coffee_beans", "Coffee Beans", 1599, "A pound of whole beans, medium roast."),
		newInStockProduct("prod_olive_oil", "Olive Oil", 1249, "Extra virgin, 750 ml."),
		newInStockProduct("prod_oats", "Rolled Oats", 499, "Whole grain, two pounds."),
	}},
	{Merchant: newBuiltInMerchant("mer_demo_books", "Demo Books", "5942"), options: shippingOptions, products: []Product{
		newInStockProduct("prod_field_guide", "Field Guide to Garden Birds", 2400, "A paperback with 200 colour plates."),
		newInStockProduct("prod_cookbook", "Weeknight Cookbook", 3200, "A hardback of 120 quick dinners."),
		newInStockProduct("prod_notebook", "Dotted Notebook", 950, "A5, 192 pages, lies flat."),
	}},
	{Merchant: newBuiltInMerchant("mer_demo_fuel", "Demo Fuel", "5541"), products: []Product{
		newInStockProduct("prod_fuel_60", "Full Tank of Gas", 6000, "Prepaid fuel, to collect at the pump."),
		newInStockProduct("prod_fuel_30", "Half Tank of Gas", 3000, "Prepaid fuel, to collect at the pump."),
	}},
	{Merchant: newBuiltInMerchant("mer_demo_cinema", "Demo Cinema", "7832"), products: []Product{
		newInStockProduct("prod_movie_ticket", "Movie Ticket", 1550, "One adult seat at any screening this week."),
	}},
}

// Restaurant is a built-in restaurant. It is also a merchant, which receives deposits.
type Restaurant struct {
	Merchant
	Cuisine      string
	MaxPartySize int
	DepositMinor int64    // for each guest
	Times        []string // HH:MM, every day
}

// Restaurants lists the built-in restaurants. Callers must not modify it.
var Restaurants = []Restaurant{
	{newBuiltInMerchant("mer_demo_trattoria", "Demo Trattoria", "5812"), "Italian pasta and pizza", 8, 0, []string{"12:30", "18:00", "19:00", "20:00", "21:00"}},
	{newBuiltInMerchant("mer_demo_taqueria", "Demo Taqueria", "5812"), "Mexican tacos", 12, 0, []string{"12:00", "13:00", "18:30", "19:30", "20:30"}},
	{newBuiltInMerchant("mer_demo_sushi", "Demo Sushi Counter", "5812"), "Japanese sushi", 4, 2500, []string{"18:00", "20:30"}},
	{newBuiltInMerchant("mer_demo_bistro", "Demo Bistro", "5812"), "French", 20, 1000, []string{"18:30", "19:30", "20:30"}},
}
